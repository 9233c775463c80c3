GREEK=α😀 TZ=Europe/Berlin "$1" 'two words' 'Ünï 日本 😀' 'a"b\' '*'
