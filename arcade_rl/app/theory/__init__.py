"""The screens for the theory: fitting, prediction, and one update on the blackboard."""
