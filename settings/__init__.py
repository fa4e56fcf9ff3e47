"""Characters, scenes and servers, as users write them."""
