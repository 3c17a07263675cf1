base: glfs-paper
summary: "Table VIII: 2 heads"
model: {heads: 2}
