"""What only the papers' BBOB studies use: classification, feature subsets and the recogniser."""
