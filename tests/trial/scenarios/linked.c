/* Usage: linked SCENARIO */
#include "tests/trial/scenarios/scenario.h"

int main(int count, char **words)
{
    return run_scenario(count, words);
}
