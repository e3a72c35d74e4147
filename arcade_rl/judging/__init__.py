"""How good an agent is. This stands above training, so nothing here can teach one."""
