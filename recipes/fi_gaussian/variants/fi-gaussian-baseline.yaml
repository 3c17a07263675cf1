base: fi-gaussian-paper
summary: "Table IV: residual blocks alone"
model: {block: ResidualBlock, bottleneck: [ResidualBlock]}
