lib-y += shift.o
lib-$(CONFIG_DIVIDE) += \
	divide.o
