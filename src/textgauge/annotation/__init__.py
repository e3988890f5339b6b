"""Labels that can be trusted: guidelines, double annotation, rulings and spot checks."""
