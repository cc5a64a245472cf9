"""Real tuning tasks: twelve learners, trained on 24 data sets that other packages ship."""
