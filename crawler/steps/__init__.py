"""The steps of the cycle, each written once. Commands and spiders call them."""
