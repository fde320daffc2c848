"""Other programs' files, one module to a format. `writers` and `timings` are the registries."""
