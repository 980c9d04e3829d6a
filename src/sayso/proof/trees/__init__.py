"""What changed between two trees, parted into code and tests, and the variants that can be made of it."""
