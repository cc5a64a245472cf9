"""The compiled classifiers of `ela_level`. m points in r dimensions have the shape (r, m)."""
