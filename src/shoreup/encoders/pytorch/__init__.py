"""Any network that transformers loads, on a GPU where there is one."""
