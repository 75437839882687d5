compile-commands: build/compile_commands.json
drop-flag: ["-Werror*"]
arch: 80-real
