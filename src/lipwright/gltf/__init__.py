"""glTF and VRM files: the container, and the head inside it."""
