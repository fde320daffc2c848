"""What `lipwright embed` writes: a character's face as data, the compiled runtime, and the code of each host."""
