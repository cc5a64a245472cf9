"""What all the rest builds on: spaces, trials, problems, samples, designs and small helpers."""
