"""One module for each glTF extension, or family of extensions, that needs code of its own."""
