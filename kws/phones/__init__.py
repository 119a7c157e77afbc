"""From the text of a keyword to its phones, and from the phones of a stream to keywords."""
