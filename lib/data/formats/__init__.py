"""One module for each kind of file. Each gives a `Grid` of text to `lib.data.read`."""
