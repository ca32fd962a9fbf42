"""The part of declared noise that depends on the question: which rows of a table it meets, and how to join them."""
