"""What `lipwright embed` writes: a folder for each host, with a character's face and the compiled runtime."""
