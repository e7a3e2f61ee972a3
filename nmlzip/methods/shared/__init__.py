"""Steps that several methods use. They are as frozen as the methods."""
