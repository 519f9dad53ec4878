"""The parser's heads. Each is the class `HEAD` of a module here, whose name a config lists."""
