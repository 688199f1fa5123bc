#import <Foundation/Foundation.h>

int main(void) {
  [NSAutoreleasePool new];
  [[NSArray array] objectAtIndex:1];
}
