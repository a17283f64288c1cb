"""`steadytrack finetune`: the default recipe on the user's own labels."""
