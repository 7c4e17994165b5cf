"""Messages, from any dialect to turns, with the calls and things that they hold."""
