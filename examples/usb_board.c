/* A board with one EHCI controller, and no USB stack behind it. See platform_driver.rs. */
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/usb.h>
#include <linux/usb/hcd.h>

#include "ehci.h"

static struct platform_device *controller;

/* Says whether a driver has bound to the new device. */
bool plug_in(unsigned long base)
{
	const struct resource resources[] = { DEFINE_RES_MEM(base, 0x100), DEFINE_RES_IRQ(40) };
	const struct platform_device_info info = {
		.name = "ehci-platform",
		.fwnode = of_fwnode_handle(of_root),
		.res = resources,
		.num_res = ARRAY_SIZE(resources),
	};

	controller = platform_device_register_full(&info);
	wait_for_device_probe();
	return !IS_ERR(controller) && controller->dev.driver;
}

void unplug(void)
{
	platform_device_unregister(controller);
}

/* These two win over the USB core's, whose file still gives the driver `usb_create_hcd`. */
int usb_add_hcd(struct usb_hcd *hcd, unsigned int irq, unsigned long flags)
{
	hcd_to_ehci(hcd)->regs = hcd->regs + 0x10;
	return 0;
}

void usb_remove_hcd(struct usb_hcd *hcd)
{
}
