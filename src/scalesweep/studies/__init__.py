"""The built-in studies. Each uses the same interface as a file of your own."""
