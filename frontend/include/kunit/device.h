/* A device for a case's `devm_` resources. They are released with it, or when the case ends. */
#pragma once
#include <kunit/test.h>

struct device {
	const char *init_name;
	void *driver_data;
};

struct device *kunit_device_register(struct kunit *test, const char *name);
void kunit_device_unregister(struct kunit *test, struct device *device);

static inline const char *dev_name(const struct device *device) { return device->init_name; }
static inline void *dev_get_drvdata(const struct device *device) { return device->driver_data; }
static inline void dev_set_drvdata(struct device *device, void *data)
{
	device->driver_data = data;
}
