# yaml-language-server: $schema=../schemas/config.schema.json
version: 1
ignore: ["*.snap", "schemas/"]
budget: {usd: 2}
