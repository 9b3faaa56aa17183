"""What is measured along training and at its end."""
