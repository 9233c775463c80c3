raise "the release names another file"
