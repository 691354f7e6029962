k: {{ 1 + 1 }}
l: [a, yes]
