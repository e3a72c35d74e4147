"""What the methods are made of: values, traces, policies, stored transitions and schedules."""
