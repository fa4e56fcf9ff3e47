// Opens the library.
