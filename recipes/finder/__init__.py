"""The pictures and the loop that train the face finder."""
