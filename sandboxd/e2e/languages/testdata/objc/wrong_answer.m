#import <Foundation/Foundation.h>

int main(void) {
  [NSAutoreleasePool new];
  NSData *data = [[NSFileHandle fileHandleWithStandardInput] readDataToEndOfFile];
  NSArray *words = [[[NSString alloc] initWithData:data encoding:NSUTF8StringEncoding] componentsSeparatedByString:@" "];
  printf("%d\n", [[words objectAtIndex:0] intValue] * [[words objectAtIndex:1] intValue]);
}
