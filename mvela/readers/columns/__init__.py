"""What the columns of a table are, where no tool has marked them. `roles` makes the decision."""
