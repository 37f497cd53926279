/* Wine 8 lacks WinRT's UISettings, and Qt aborts when it cannot ask it for the accent colour.
 *
 * When a class is not registered, C++/WinRT loads the library that has the name of its namespace, which is this one.
 * An object is a pointer to its table of methods. Both objects live for ever, so nothing counts references.
 */

#include <windows.h>

typedef struct {
    BYTE alpha, red, green, blue;
} Colour;

enum { BACKGROUND, FOREGROUND };

static HRESULT WINAPI query_interface(void *self, const GUID *interface_id, void **result) {
    *result = self;
    return S_OK;
}

static ULONG WINAPI count_references(void *self) {
    return 1;
}

static HRESULT WINAPI not_implemented(void) {
    return E_NOTIMPL;
}

#define IINSPECTABLE_METHODS \
    query_interface, count_references, count_references, not_implemented, not_implemented, not_implemented

static HRESULT WINAPI get_colour(void *self, int role, Colour *result) {
    const Colour white = {255, 255, 255, 255}, black = {255, 0, 0, 0}, blue = {255, 0, 120, 215};
    *result = role == BACKGROUND ? white : role == FOREGROUND ? black : blue;
    return S_OK;
}

/* IUISettings3 */
static void *settings_methods[] = {IINSPECTABLE_METHODS, get_colour, not_implemented, not_implemented};
static void *settings = settings_methods;

static HRESULT WINAPI activate_instance(void *self, void **result) {
    *result = &settings;
    return S_OK;
}

/* IActivationFactory */
static void *factory_methods[] = {IINSPECTABLE_METHODS, activate_instance};
static void *factory = factory_methods;

__declspec(dllexport) HRESULT WINAPI DllGetActivationFactory(void *class_name, void **result) {
    *result = &factory;
    return S_OK;
}
