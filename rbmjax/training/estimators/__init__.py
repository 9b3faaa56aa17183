"""One file for each training method, named as the method."""
