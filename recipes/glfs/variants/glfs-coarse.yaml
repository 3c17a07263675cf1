base: glfs-paper
summary: "Table VII: the coarse tokenizer alone"
model: {tokenizer: {type: GaussianTokenizer}}
