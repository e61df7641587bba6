/* What CUPTI's record of a device leaves out. */
#include "cupti/facts/driver.h"
#include "cupti/facts/settings.h"
#include "cupti/system.h"
#include "util/numbers.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    gs_setting_name name;
    CUdevice_attribute attribute;
} traits[] = {
    {GS_SETTING_USABLE_SMS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    {GS_SETTING_INTEGRATED, CU_DEVICE_ATTRIBUTE_INTEGRATED},
    {GS_SETTING_PAGEABLE_ACCESS, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
    {GS_SETTING_CONCURRENT_MANAGED, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
};

/* -1 where the driver does not say. */
static int attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value;
    return gs_driver.DeviceGetAttribute(&value, attribute, device) ? -1 : value;
}

/* The number that starts a file in the device's folder on the PCI bus, or 0. */
static double read_bus_file(CUdevice device, const char *name)
{
    char path[96], text[32], *point;
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/%s",
             attribute_of(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
             attribute_of(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
             attribute_of(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), name);
    gs_read_kernel_text(path, text, sizeof text);
    /* strtod would follow the program's locale. */
    long whole = strtol(text, &point, 10);
    return (double)whole + (whole && *point == '.' ? (point[1] - '0') / 10.0 : 0);
}

/* An idle link slows down, so its speed is taken to be the most that both its ends can do. */
static void describe_link(CUdevice device)
{
    double speed = read_bus_file(device, "max_link_speed");
    double port = read_bus_file(device, "../max_link_speed");
    double width = read_bus_file(device, "current_link_width");
    if (speed <= 0 || width <= 0)
        return;
    gs_settings_put(GS_SETTING_LINK_SPEED, device,
                    (int64_t)(1000 * (port > 0 && port < speed ? port : speed)));
    gs_settings_put(GS_SETTING_LINK_WIDTH, device, (int64_t)width);
}

void gs_settings_describe_devices(void)
{
    int count = gs_driver.DeviceGetAttribute ? gs_driver_count_devices() : 0;
    for (CUdevice device = 0; device < count; device++) {
        for (size_t i = 0; i < GS_COUNT(traits); i++) {
            int value = attribute_of(device, traits[i].attribute);
            if (value >= 0)
                gs_settings_put(traits[i].name, device, value);
        }
        describe_link(device);
    }
}
