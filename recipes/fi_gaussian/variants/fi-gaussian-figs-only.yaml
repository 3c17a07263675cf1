base: fi-gaussian-paper
summary: "Table IV: FiGS without SRB"
model: {block: [ResidualBlock, FiGS], bottleneck: [FiGS, ResidualBlock, FiGS]}
