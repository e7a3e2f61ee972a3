"""The `nmlzip` command. `dispatch` picks a subcommand; `codec` is the one that compresses and decompresses."""
