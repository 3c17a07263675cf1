base: glfs-paper
summary: "Table VIII: 8 heads"
model: {heads: 8}
