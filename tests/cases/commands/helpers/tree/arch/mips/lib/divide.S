	.globl	__udivdi3
__udivdi3:
