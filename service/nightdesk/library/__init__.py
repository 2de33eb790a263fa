"""How documents get into the library and out of it: uploads, and the folders and sites that a collection follows."""
