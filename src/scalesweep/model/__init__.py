"""The frozen types that all other packages speak. The kernel's process imports them too."""
