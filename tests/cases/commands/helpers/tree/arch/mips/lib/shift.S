LEAF(__lshrdi3)
	jal	__ashldi3
