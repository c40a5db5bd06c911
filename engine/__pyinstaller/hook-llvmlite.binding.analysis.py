"""Only in a notebook does it import these, which would bring hundreds of modules into a game."""

excludedimports = ["IPython", "ipywidgets"]
