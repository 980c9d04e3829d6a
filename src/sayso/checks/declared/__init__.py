"""Commands that a project declares as its checks, and its definition of done."""
